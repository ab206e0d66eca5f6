; Only x86-64 has wide copies.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "aarch64-unknown-linux-gnu"

; CHECK: ; f declines clone: the target has no wider instruction set
define void @f() {
  ret void
}
