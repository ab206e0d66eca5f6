; A copy calls the copy of its own kind, unless the dynamic linker may replace the callee.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

define dso_local void @certain() {
  ret void
}

define void @replaceable() {
  ret void
}

; CHECK-LABEL: define internal void @caller.avx2(
; CHECK: call void @certain.avx2()
; CHECK-NEXT: call void @replaceable()
; CHECK-LABEL: define internal void @caller.base(
; CHECK: call void @certain.base()
; CHECK-NEXT: call void @replaceable()
define void @caller() {
  call void @certain()
  call void @replaceable()
  ret void
}
