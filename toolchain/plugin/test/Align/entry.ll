; A larger alignment of the user's stays.
; RUN: %ccwrap -passes='ccwrap<align value=64>' %s | FileCheck %s --implicit-check-not=declines

; CHECK: define void @plain() align 64
define void @plain() {
  ret void
}

; CHECK: define void @smaller() align 64
define void @smaller() align 16 {
  ret void
}

; CHECK: define void @larger() align 128
define void @larger() align 128 {
  ret void
}
