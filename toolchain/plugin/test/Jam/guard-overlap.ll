; Lanes run only if the two arrays share no byte. Each holds 64 bytes here.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | %decide | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

define void @copy(ptr %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @just_above(
; CHECK: {{^}}lanes
define void @just_above() {
  call void @copy(ptr inttoptr (i64 4160 to ptr), ptr inttoptr (i64 4096 to ptr), i64 16)
  ret void
}

; CHECK-LABEL: @last_byte_shared(
; CHECK-NOT: {{^}}lanes
define void @last_byte_shared() {
  call void @copy(ptr inttoptr (i64 4159 to ptr), ptr inttoptr (i64 4096 to ptr), i64 16)
  ret void
}

; CHECK-LABEL: @just_below(
; CHECK: {{^}}lanes
define void @just_below() {
  call void @copy(ptr inttoptr (i64 4032 to ptr), ptr inttoptr (i64 4096 to ptr), i64 16)
  ret void
}

; CHECK-LABEL: @first_byte_shared(
; CHECK-NOT: {{^}}lanes
define void @first_byte_shared() {
  call void @copy(ptr inttoptr (i64 4033 to ptr), ptr inttoptr (i64 4096 to ptr), i64 16)
  ret void
}
