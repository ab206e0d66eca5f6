; An inline function is defined even if no use of it is left.
; RUN: printf 'kept\tkeep\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O2>' %s | FileCheck %s --implicit-check-not=@dropped

; CHECK: define weak_odr void @kept(
define linkonce_odr void @kept() {
  ret void
}

define linkonce_odr void @dropped() {
  ret void
}
