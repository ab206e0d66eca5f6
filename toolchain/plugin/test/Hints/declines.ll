; A loop gets no separated copy unless a short check can set its arrays apart.
; RUN: %ccwrap -passes='ccwrap<separate loop=each>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; breaks declines separate: the loop has more than one way out
define void @breaks(ptr %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %goes.on ]
  %a.at = getelementptr inbounds i1, ptr %a, i64 %i
  %stop = load i1, ptr %a.at
  br i1 %stop, label %exit, label %goes.on

goes.on:
  %out.at = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 0, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; bound_in_memory declines separate: its trip count is not known when it starts; copy the bound into a local variable
define void @bound_in_memory(ptr %out, ptr %size) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %out.at = getelementptr inbounds i64, ptr %out, i64 %i
  store i64 0, ptr %out.at
  %n = load i64, ptr %size
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; one_array declines separate: it has no arrays that a check could tell apart
define void @one_array(ptr %out, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 0, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; seven_arrays declines separate: it has too many arrays to check
define void @seven_arrays(ptr %a, ptr %b, ptr %c, ptr %d, ptr %e, ptr %f, ptr %g, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %a.at
  %b.at = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 0, ptr %b.at
  %c.at = getelementptr inbounds i32, ptr %c, i64 %i
  store i32 0, ptr %c.at
  %d.at = getelementptr inbounds i32, ptr %d, i64 %i
  store i32 0, ptr %d.at
  %e.at = getelementptr inbounds i32, ptr %e, i64 %i
  store i32 0, ptr %e.at
  %f.at = getelementptr inbounds i32, ptr %f, i64 %i
  store i32 0, ptr %f.at
  %g.at = getelementptr inbounds i32, ptr %g, i64 %i
  store i32 0, ptr %g.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
