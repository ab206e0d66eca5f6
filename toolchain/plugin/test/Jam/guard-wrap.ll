; A narrow subscript is taken for a run of neighbours only if it does not wrap.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @fill(ptr %a, i32 %first, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %k = phi i32 [ %first, %entry ], [ %k.next, %each ]
  %subscript = zext i32 %k to i64
  %a.at = getelementptr inbounds float, ptr %a, i64 %subscript
  store float 0.0, ptr %a.at
  %k.next = add i32 %k, 1
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @stays_in_range(
; CHECK: {{^}}lanes
define void @stays_in_range() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i32 2147483632, i64 16)
  ret void
}

; CHECK-LABEL: @wraps(
; CHECK-NOT: {{^}}lanes
define void @wraps() {
  call void @fill(ptr inttoptr (i64 4096 to ptr), i32 -15, i64 16)
  ret void
}
