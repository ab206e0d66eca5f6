; The simplifier that follows a reshaping adds no call of a function that clang's code does without.
; RUN: %ccwrap -passes='ccwrap<separate loop=each>' %s \
; RUN:   | opt -S -passes='default<O2>' | FileCheck %s --check-prefix=TEMPTING
; RUN: %ccwrap -passes='ccwrap<separate loop=each; finish>' %s | FileCheck %s --implicit-check-not=llvm.mem

target triple = "x86_64-unknown-linux-gnu"

; TEMPTING: call void @llvm.memset
; CHECK: store <4 x i32> zeroinitializer
define void @move_and_clear(ptr %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %each.end, label %each

each.end:
  br label %clears

clears:
  %j = phi i64 [ 0, %each.end ], [ %j.next, %clears ]
  %a.at2 = getelementptr inbounds i32, ptr %a, i64 %j
  store i32 0, ptr %a.at2
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %exit, label %clears

exit:
  ret void
}
