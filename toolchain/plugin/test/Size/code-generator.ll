; A pass of the code generator is left out for one function alone. LLVM 19 and 22 know it by different names.
; REQUIRES: clang
; RUN: printf 'chosen\tskip=X86 LEA Fixup\tskip=x86-fixup-leas\n' > %t
; RUN: clang --target=x86_64-unknown-linux-gnu -O2 -S -fplugin=%plugin -fpass-plugin=%plugin -mllvm -ccwrap-steps=%t \
; RUN:   %s -o - | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: {{^}}chosen:
; CHECK: leaq 7(%rdi,%rsi), %rax
define i64 @chosen(i64 %x, i64 %y) "tune-cpu"="sandybridge" {
  %sum = add i64 %x, %y
  %more = add i64 %sum, 7
  ret i64 %more
}

; CHECK-LABEL: {{^}}other:
; CHECK: addq $7, %rax
define i64 @other(i64 %x, i64 %y) "tune-cpu"="sandybridge" {
  %sum = add i64 %x, %y
  %more = add i64 %sum, 7
  ret i64 %more
}
