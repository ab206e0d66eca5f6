; No check could make these loops safe to run in lanes, or worth it.
; RUN: %ccwrap -passes='ccwrap<jams loop=vector factor=4 vector; jams loop=scalar factor=4; jams loop=sixteen factor=16>' %s -o %t \
; RUN:   | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; one_counter declines jams: an iteration uses memory that another one writes
define void @one_counter(ptr %count, i64 %n) {
entry:
  br label %vector

vector:
  %i = phi i64 [ 0, %entry ], [ %i.next, %vector ]
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %vector

exit:
  ret void
}

; CHECK: ; scatters declines jams: an access's range is not known when the loop starts
define void @scatters(ptr %a, ptr %places, i64 %n) {
entry:
  br label %vector

vector:
  %i = phi i64 [ 0, %entry ], [ %i.next, %vector ]
  %places.at = getelementptr inbounds i64, ptr %places, i64 %i
  %place = load i64, ptr %places.at
  %a.at = getelementptr inbounds float, ptr %a, i64 %place
  store float 0.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %vector

exit:
  ret void
}

; CHECK: ; chases declines jams: each iteration needs the previous one's result
define i64 @chases(ptr %links, i64 %n) {
entry:
  br label %vector

vector:
  %i = phi i64 [ 0, %entry ], [ %i.next, %vector ]
  %here = phi i64 [ 0, %entry ], [ %there, %vector ]
  %links.at = getelementptr inbounds i64, ptr %links, i64 %here
  %there = load i64, ptr %links.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %vector

exit:
  ret i64 %there
}

; CHECK: ; float_total declines jams: its inner loop needs the previous iteration's result
define float @float_total(ptr %a, i64 %n) {
entry:
  br label %scalar

scalar:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  %total = phi float [ 0.0, %entry ], [ %sum.next, %inner.end ]
  br label %inner

inner:
  %j = phi i64 [ 0, %scalar ], [ %j.next, %inner ]
  %sum = phi float [ %total, %scalar ], [ %sum.next, %inner ]
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  %x = load float, ptr %a.at
  %sum.next = fadd float %sum, %x
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %scalar

exit:
  ret float %sum.next
}

; CHECK: ; shuffled_rows declines jams: a row's pointer is not read from a plain table in every iteration
define void @shuffled_rows(ptr %rows, ptr %order, i64 %n) {
entry:
  br label %scalar

scalar:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  %order.at = getelementptr inbounds i64, ptr %order, i64 %i
  %which = load i64, ptr %order.at
  %rows.at = getelementptr inbounds ptr, ptr %rows, i64 %which
  %row = load ptr, ptr %rows.at
  br label %inner

inner:
  %j = phi i64 [ 0, %scalar ], [ %j.next, %inner ]
  %row.at = getelementptr inbounds float, ptr %row, i64 %j
  store float 0.0, ptr %row.at
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %scalar

exit:
  ret void
}

; CHECK: ; fills declines jams: it has no inner loop, and nothing that a check could set apart
define void @fills(ptr %a, i64 %n) {
entry:
  br label %scalar

scalar:
  %i = phi i64 [ 0, %entry ], [ %i.next, %scalar ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 0.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %scalar

exit:
  ret void
}

; CHECK: ; copies_down declines jams: an iteration uses the row before it, which at most 8 lanes can do
define void @copies_down(ptr %a, i64 %n) {
entry:
  br label %sixteen

sixteen:
  %i = phi i64 [ 0, %entry ], [ %i.next, %inner.end ]
  %below = add nuw nsw i64 %i, 1
  br label %inner

inner:
  %j = phi i64 [ 0, %sixteen ], [ %j.next, %inner ]
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %i, i64 %j
  %x = load float, ptr %a.at
  %a.at2 = getelementptr inbounds [64 x float], ptr %a, i64 %below, i64 %j
  store float %x, ptr %a.at2
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %inner.end, label %inner

inner.end:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %sixteen

exit:
  ret void
}
