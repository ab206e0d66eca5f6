; A step must fit in 32 bits, so that the check's products cannot overflow.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @gather(ptr %out, ptr %a, i64 %step, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %offset = mul nsw i64 %i, %step
  %a.at = getelementptr inbounds i8, ptr %a, i64 %offset
  %x = load i8, ptr %a.at
  %out.at = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @longest(
; CHECK: {{^}}lanes
define void @longest() {
  call void @gather(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 8192 to ptr), i64 2147483647, i64 16)
  ret void
}

; CHECK-LABEL: @too_long(
; CHECK-NOT: {{^}}lanes
define void @too_long() {
  call void @gather(ptr inttoptr (i64 4096 to ptr), ptr inttoptr (i64 8192 to ptr), i64 2147483648, i64 16)
  ret void
}
