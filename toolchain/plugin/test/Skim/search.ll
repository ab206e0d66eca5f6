; Four plain trips come first. A vector is read only if it ends in the page of the element before it.
; RUN: %ccwrap -passes='ccwrap<search>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK: ; floats declines search: it has no loop that only searches neighbouring integers or pointers
; CHECK: ; device declines search: it has no loop that only searches neighbouring integers or pointers
; CHECK-LABEL: @bytes(
; CHECK: look:
; CHECK: add i64 {{.*}}, -1
; CHECK: and i64 {{.*}}, 4095
; CHECK: icmp ule i64 {{.*}}, 4079
; CHECK: read:
; CHECK: load <16 x i8>
; CHECK-COUNT-4: load i8
define i64 @bytes(ptr %s) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %i
  %x = load i8, ptr %at
  %i.next = add nuw nsw i64 %i, 1
  %found = icmp eq i8 %x, 10
  br i1 %found, label %exit, label %loop

exit:
  ret i64 %i
}

; What lies past the find could raise an exception.
define i64 @floats(ptr %s) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds float, ptr %s, i64 %i
  %x = load float, ptr %at
  %i.next = add nuw nsw i64 %i, 1
  %found = fcmp oeq float %x, 1.0
  br i1 %found, label %exit, label %loop

exit:
  ret i64 %i
}

define i64 @device(ptr %s) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds i8, ptr %s, i64 %i
  %x = load volatile i8, ptr %at
  %i.next = add nuw nsw i64 %i, 1
  %found = icmp eq i8 %x, 10
  br i1 %found, label %exit, label %loop

exit:
  ret i64 %i
}
