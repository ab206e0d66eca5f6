; REQUIRES: polly
; RUN: %ccwrap -passes='ccwrap<nests loop=rows sizes=32 strip=16>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; clear declines nests: it steps by more than 1 or masks a subscript, which takes Polly too long to strip-mine
define void @clear(ptr %a, i64 %n) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %columns.end ]
  br label %columns

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %columns ]
  %a.at = getelementptr inbounds [256 x float], ptr %a, i64 %j, i64 %i
  store float 0.0, ptr %a.at
  %j.next = add nuw nsw i64 %j, 2
  %j.more = icmp slt i64 %j.next, %n
  br i1 %j.more, label %columns, label %columns.end

columns.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %rows

exit:
  ret void
}
