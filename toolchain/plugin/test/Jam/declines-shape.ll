; Lanes need loops that are left only at their ends, after a number of trips that is known beforehand.
; RUN: %ccwrap -passes='ccwrap<jams loop=outer factor=4>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; breaks declines jams: it can be left early
define void @breaks(ptr %a, i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %goes.on ]
  %a.at = getelementptr inbounds i1, ptr %a, i64 %i
  %stop = load i1, ptr %a.at
  br i1 %stop, label %exit, label %goes.on

goes.on:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; CHECK: ; inner_breaks declines jams: an inner loop can be left early, so its trip count is not known
define void @inner_breaks(ptr %a, i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %goes.on ]
  %a.at = getelementptr inbounds i1, ptr %a, i64 %j
  %stop = load i1, ptr %a.at
  br i1 %stop, label %inner.end, label %goes.on

goes.on:
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; CHECK: ; five_deep declines jams: its loops are nested too deeply
define void @five_deep(i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %second.end ]
  br label %second

second:
  %j = phi i64 [ 0, %outer ], [ %j.next, %third.end ]
  br label %third

third:
  %k = phi i64 [ 0, %second ], [ %k.next, %fourth.end ]
  br label %fourth

fourth:
  %l = phi i64 [ 0, %third ], [ %l.next, %fifth.end ]
  br label %fifth

fifth:
  %m = phi i64 [ 0, %fourth ], [ %m.next, %fifth ]
  %m.next = add nuw nsw i64 %m, 1
  %m.done = icmp eq i64 %m.next, %n
  br i1 %m.done, label %fifth.end, label %fifth

fifth.end:
  %l.next = add nuw nsw i64 %l, 1
  %l.done = icmp eq i64 %l.next, %n
  br i1 %l.done, label %fourth.end, label %fourth

fourth.end:
  %k.next = add nuw nsw i64 %k, 1
  %k.done = icmp eq i64 %k.next, %n
  br i1 %k.done, label %third.end, label %third

third.end:
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %second.end, label %second

second.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; CHECK: ; irreducible declines jams: it jumps into the middle of a loop
define void @irreducible(i1 %side, i1 %again, i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br i1 %side, label %left, label %right

left:
  br label %right

right:
  br i1 %again, label %left, label %latch

latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; CHECK: ; until_zero declines jams: a trip count is not known when its loop starts
define void @until_zero(ptr %a, i64 %n) {
entry:
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %j
  %x = load i32, ptr %a.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i32 %x, 0
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; CHECK: ; wide_counter declines jams: its trip count cannot be computed ahead of it
define void @wide_counter(ptr %a, i128 %n) {
entry:
  br label %outer

outer:
  %i = phi i128 [ 0, %entry ], [ %i.next, %outer ]
  store i128 %i, ptr %a
  %i.next = add nuw i128 %i, 1
  %i.done = icmp eq i128 %i.next, %n
  br i1 %i.done, label %exit, label %outer

exit:
  ret void
}

; The step divides a value that is quadratic in the loop around.
; CHECK: ; hard_step declines jams: a counter's step cannot be computed ahead of it
define void @hard_step(ptr noalias %a, i64 %n, i64 %d) {
entry:
  br label %around

around:
  %r = phi i64 [ 0, %entry ], [ %r.next, %outer.end ]
  %triangle = phi i64 [ 0, %entry ], [ %triangle.next, %outer.end ]
  %triangle.next = add i64 %triangle, %r
  %step = udiv i64 %triangle, %d
  br label %outer

outer:
  %i = phi i64 [ 0, %around ], [ %i.next, %inner.end ]
  %k = phi i64 [ 0, %around ], [ %k.next, %inner.end ]
  %k.next = add i64 %k, %step
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %a.at = getelementptr inbounds i64, ptr %a, i64 %j
  %x = load i64, ptr %a.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %outer.end, label %outer

outer.end:
  %r.next = add nuw nsw i64 %r, 1
  %r.done = icmp eq i64 %r.next, %n
  br i1 %r.done, label %exit, label %around

exit:
  ret void
}
