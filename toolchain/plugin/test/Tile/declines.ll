; Only Polly can say whether it will tile a nest.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=16>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; calls declines nests: Polly cannot model the nest, or sees no gain
define void @calls(i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  call void @unknown()
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; A bound that the nest narrows for itself cannot be hidden, so the nest is kept from Polly.
; CHECK: ; narrows_its_bound declines nests: Polly cannot model the nest, or sees no gain
define void @narrows_its_bound(ptr noalias %out, ptr noalias %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 1, %entry ], [ %i.next, %columns.end ]
  %width = and i64 %i, 127
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [256 x float], ptr %a, i64 %j, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds [256 x float], ptr %out, i64 %i, i64 %j
  store float %x, ptr %out.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %width
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

declare void @unknown()
