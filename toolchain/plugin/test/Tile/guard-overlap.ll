; The tiles run only if the two matrices, of 256 KiB each, are apart.
; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=16>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @transpose(ptr %out, ptr %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [256 x float], ptr %a, i64 %j, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds [256 x float], ptr %out, i64 %i, i64 %j
  store float %x, ptr %out.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, 256
  br i1 %j.done, label %columns.end, label %columns

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}

; CHECK-LABEL: @apart(
; CHECK: polly.loop_header
define void @apart() {
  call void @transpose(ptr inttoptr (i64 266240 to ptr), ptr inttoptr (i64 4096 to ptr))
  ret void
}

; CHECK-LABEL: @last_element_shared(
; CHECK-NOT: polly.loop_header
define void @last_element_shared() {
  call void @transpose(ptr inttoptr (i64 266236 to ptr), ptr inttoptr (i64 4096 to ptr))
  ret void
}
