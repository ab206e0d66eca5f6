; Only a sum that the loop never looks at may be reordered.
; RUN: %ccwrap -passes='ccwrap<reassociate>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; prefix_sums declines reassociate: no loop keeps a float or double sum that it only adds to
define void @prefix_sums(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %sum.next = fadd float %sum, %x
  store float %sum.next, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; product declines reassociate: no loop keeps a float or double sum that it only adds to
define float @product(float %x, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %power = phi float [ 1.0, %entry ], [ %power.next, %each ]
  %power.next = fmul float %power, %x
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %power.next
}

; CHECK: ; strict declines reassociate: floating point is strict
define void @strict() strictfp {
  ret void
}
