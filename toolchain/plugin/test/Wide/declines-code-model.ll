; The dispatcher's jumps reach only as far as the small and medium code models do.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; f declines clone: its code model is kernel or large
define void @f() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Code Model", i32 4}
