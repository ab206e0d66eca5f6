; A part that the plugin does not know stops it.
; RUN: not %ccwrap -passes='ccwrap<skew>' %s 2>&1 | FileCheck %s

; CHECK: ccwrap's plugin: there is no transformation skew
define void @f() {
  ret void
}
