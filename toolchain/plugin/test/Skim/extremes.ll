; Each lane keeps its best and its trip. The earlier trip wins a tie, and no branch depends on the data.
; RUN: %ccwrap -passes='ccwrap<extremes>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; after_nans declines extremes: it has no loop that only looks for an extreme or a last match
; CHECK-LABEL: define i64 @greatest(
; CHECK: lanes:
; CHECK: fcmp ogt <8 x double>
; CHECK: judge:
; CHECK: icmp slt <4 x i64>
; CHECK-NOT: br i1
; CHECK: !unpredictable
; CHECK-NEXT: br label %resume
define i64 @greatest(ptr %x, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %best = phi double [ 0.0, %entry ], [ %best.next, %loop ]
  %where = phi i64 [ -1, %entry ], [ %where.next, %loop ]
  %at = getelementptr inbounds double, ptr %x, i64 %i
  %value = load double, ptr %at
  %beats = fcmp ogt double %value, %best
  %best.next = select i1 %beats, double %value, double %best
  %where.next = select i1 %beats, i64 %i, i64 %where
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i64 %where.next
}

; A NaN passes this test, and so starts the contest anew.
define i64 @after_nans(ptr %x, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %best = phi double [ 0.0, %entry ], [ %best.next, %loop ]
  %where = phi i64 [ -1, %entry ], [ %where.next, %loop ]
  %at = getelementptr inbounds double, ptr %x, i64 %i
  %value = load double, ptr %at
  %beats = fcmp ugt double %value, %best
  %best.next = select i1 %beats, double %value, double %best
  %where.next = select i1 %beats, i64 %i, i64 %where
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i64 %where.next
}
