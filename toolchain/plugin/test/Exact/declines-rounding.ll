; The operands come from integers, so there is no number that could be hidden from the passes.
; RUN: %ccwrap -passes='ccwrap<passes value=sroa+instsimplify>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; third declines passes: it would round arithmetic on constants, which must follow the rounding mode
define double @third() {
  %slot = alloca i32
  store i32 2, ptr %slot
  %k = load i32, ptr %slot
  %l = add i32 %k, 1
  %x = sitofp i32 %k to double
  %y = sitofp i32 %l to double
  %ratio = fdiv double %x, %y
  ret double %ratio
}
