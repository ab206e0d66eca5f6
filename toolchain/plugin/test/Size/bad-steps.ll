; Steps that cannot be followed stop the compile.
; RUN: not %ccwrap -ccwrap-steps=%t.missing -passes='default<O1>' %s 2>&1 | FileCheck %s --check-prefix=MISSING
; RUN: printf 'f\tset=force-vector-width=wide\n' > %t
; RUN: not %ccwrap -ccwrap-steps=%t -passes='default<O1>' %s 2>&1 | FileCheck %s --check-prefix=VALUE

; MISSING: cannot read the steps
; VALUE: a step has a bad value
define void @f() {
  ret void
}
