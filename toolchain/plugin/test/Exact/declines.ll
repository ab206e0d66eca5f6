; Where clang's own result depends on how it compiles a loop, no plan may touch that loop.
; RUN: %ccwrap -passes='ccwrap<finish>' %s -o %t.plain
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=2; finish>' %s -o %t | %reasons
; RUN: %unchanged-from-plain

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; least declines loops: fmin or fmax may return either sign of zero; try -fno-signed-zeros
define void @least(ptr %a, float %limit, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %least = call float @llvm.minnum.f32(float %x, float %limit)
  store float %least, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; pragma declines loops: a pragma of yours lets the vector's width decide the order of its sum
define float @pragma(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %sum.next = fadd float %sum, %x
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each, !llvm.loop !0

exit:
  ret float %sum.next
}

; CHECK: ; sines declines loops: clang's own result for it comes from folding or rewriting a multiply-add or a maths function
define void @sines(ptr %a) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %x = sitofp i64 %i to double
  %sine = call double @llvm.sin.f64(double %x)
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  store double %sine, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 3
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; thirds declines loops: clang rounds arithmetic on constants in it at compile time
define void @thirds(ptr %a) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %x = sitofp i64 %i to double
  %third = fdiv double %x, 3.0
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  store double %third, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 3
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; The factor is folded outside the loop, and how often the code holds it depends on the loop's vectors.
; CHECK: ; scales_by_eight declines loops: what clang folds in it cannot be kept apart; try -ffp-contract=off
define void @scales_by_eight(ptr %a, i64 %n) {
entry:
  %eight = call double @llvm.exp2.f64(double 3.0)
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %a.at
  %scaled = fmul double %x, %eight
  store double %scaled, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; One loop is unrolled away, and leaves its rounded result in another.
; CHECK: ; scales_by_ninth declines loops: what clang rounds in it at compile time cannot be kept apart
define void @scales_by_ninth(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %k = phi i64 [ 0, %entry ], [ %k.next, %each ]
  %part = phi double [ 1.0, %entry ], [ %part.next, %each ]
  %part.next = fdiv double %part, 3.0
  %k.next = add nuw nsw i64 %k, 1
  %k.done = icmp eq i64 %k.next, 2
  br i1 %k.done, label %each.end, label %each

each.end:
  br label %scales

scales:
  %i = phi i64 [ 0, %each.end ], [ %i.next, %scales ]
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %a.at
  %scaled = fmul double %x, %part.next
  store double %scaled, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %scales

exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
