; A small branch becomes a select, unless it may keep floating-point arithmetic from trapping.
; RUN: %ccwrap -passes='ccwrap<conditions value=select>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @integers(
; CHECK-NOT: br i1
; CHECK: select i1 %which, i32 %more, i32 %x, !unpredictable
define i32 @integers(i1 %which, i32 %x) {
entry:
  br i1 %which, label %then, label %join

then:
  %more = add i32 %x, 3
  br label %join

join:
  %chosen = phi i32 [ %more, %then ], [ %x, %entry ]
  ret i32 %chosen
}

; CHECK-LABEL: @floats(
; CHECK: br i1 %which, label %then, label %join{{$}}
; CHECK: phi float
define float @floats(i1 %which, float %x) {
entry:
  br i1 %which, label %then, label %join

then:
  %more = fadd float %x, 3.0
  br label %join

join:
  %chosen = phi float [ %more, %then ], [ %x, %entry ]
  ret float %chosen
}
