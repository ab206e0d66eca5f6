; Unrolled by two, this loop divides by the same two numbers in every trip. The divisions stay behind their tests.
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=2; passes value=loop-unroll+instcombine; finish>' %s \
; RUN:   | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @sum(
; CHECK-NOT: fdiv
; CHECK: {{^}}divide:
; CHECK-NEXT: [[PINNED:%.+]] = call float asm sideeffect "", "=x,0"
; CHECK-NEXT: fdiv float 1.000000e+00, [[PINNED]]
define float @sum(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %next ]
  %which = and i64 %i, 1
  %a.at = getelementptr inbounds float, ptr %a, i64 %which
  %x = load float, ptr %a.at
  %zero = fcmp oeq float %x, 0.0
  br i1 %zero, label %next, label %divide

divide:
  %inverse = fdiv float 1.0, %x
  %more = fadd float %sum, %inverse
  br label %next

next:
  %sum.next = phi float [ %sum, %each ], [ %more, %divide ]
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}
