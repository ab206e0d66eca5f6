; What a loop does can keep it from being jammed.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; volatile declines jams: it has a volatile or atomic access
define void @volatile(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  store volatile i32 0, ptr %a
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; atomic declines jams: it has a volatile or atomic access
define void @atomic(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %old = atomicrmw add ptr %a, i32 1 monotonic
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; segment declines jams: it has an unusual access
define void @segment(ptr addrspace(256) %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  store i32 0, ptr addrspace(256) %a
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; assembly declines jams: it makes a call that cannot be moved
define void @assembly(i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  call void asm sideeffect "pause", ""()
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; calls declines jams: it calls a function that may read or write memory, or throw
define void @calls(i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  call void @unknown()
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; invokes declines jams: it calls a function that may throw
define void @invokes(i64 %n) personality ptr @personality {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %returned ]
  invoke void @unknown() to label %returned unwind label %thrown

thrown:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception

returned:
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; allocates declines jams: it has an operation that cannot be moved
define void @allocates(i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %buffer = alloca i8, i64 %i
  store i8 0, ptr %buffer
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; strict declines jams: floating point is strict
define void @strict(ptr %a, i64 %n) strictfp {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 0.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; two_errors declines jams: a call may set errno; try -fno-math-errno
define void @two_errors(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %a.at
  %y = call double @exp(double %x)
  %z = call double @log(double %y)
  store double %z, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

declare void @unknown()
declare i32 @personality(...)
declare double @exp(double)
declare double @log(double)
