; The wide copy runs only once the probe has found each feature that it may use. The state is 0 until then, 1 for an old
; processor and 2 for a new one.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: @ccwrap.cpu = internal global i8 0
; CHECK: "1:\09cmpb $$1, ${0:c}(%rip)\0A\09jg ${1:c}\0A\09je ${2:c}\0A\09call ${3:c}\0A\09jmp 1b"
; CHECK-SAME: (ptr @ccwrap.cpu, ptr @f.avx2, ptr @f.base, ptr @ccwrap.probe)
define void @f() {
  ret void
}

; CHECK: define internal preserve_allcc void @ccwrap.probe()
; CHECK: "cpuid", {{.*}}(i32 0, i32 0)
; CHECK: icmp uge i32 {{.*}}, 7
; CHECK-NEXT: br i1 {{.*}}, label %[[OLD:[0-9]+]]{{$}}
; CHECK: {{^}}[[OLD]]:
; CHECK-NEXT: store atomic i8 1, ptr @ccwrap.cpu

; SSE3, SSSE3, SSE4.1, SSE4.2, MOVBE, POPCNT, OSXSAVE and AVX. Without OSXSAVE, xgetbv would fault.
; CHECK: "cpuid", {{.*}}(i32 1, i32 0)
; CHECK-NEXT: extractvalue {{.*}}, 2
; CHECK-NEXT: and i32 {{.*}}, [[#%d,MASK:0x18D80201]]
; CHECK-NEXT: icmp eq i32 {{.*}}, [[#MASK]]
; CHECK-NEXT: br i1 {{.*}}, label %[[OLD]]{{$}}

; The kernel saves XMM and YMM.
; CHECK: "xgetbv"
; CHECK-NEXT: and i32 {{.*}}, 6
; CHECK-NEXT: icmp eq i32 {{.*}}, 6
; CHECK-NEXT: br i1 {{.*}}, label %[[OLD]]{{$}}

; BMI, AVX2 and BMI2.
; CHECK: "cpuid", {{.*}}(i32 7, i32 0)
; CHECK-NEXT: extractvalue {{.*}}, 1
; CHECK-NEXT: and i32 {{.*}}, 296
; CHECK-NEXT: icmp eq i32 {{.*}}, 296
; CHECK-NEXT: br i1 {{.*}}, label %[[OLD]]{{$}}

; LZCNT, in leaf 0x80000001.
; CHECK: "cpuid", {{.*}}(i32 -2147483647, i32 0)
; CHECK-NEXT: extractvalue {{.*}}, 2
; CHECK-NEXT: and i32 {{.*}}, 32
; CHECK-NEXT: icmp eq i32 {{.*}}, 32
; CHECK-NEXT: br i1 {{.*}}, label %[[NEW:[0-9]+]], label %[[OLD]]{{$}}
; CHECK: {{^}}[[NEW]]:
; CHECK-NEXT: store atomic i8 2, ptr @ccwrap.cpu
