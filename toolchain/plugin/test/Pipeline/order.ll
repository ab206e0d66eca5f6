; The order in which a plan lists its parts does not matter.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2; jams loop=each factor=4 vector; align value=64; finish>' %s -o %t.plain
; RUN: %ccwrap -passes='ccwrap<align value=64; jams loop=each factor=4 vector; clone value=avx2; finish>' %s -o %t
; RUN: %unchanged-from-plain
; RUN: FileCheck %s < %t

target triple = "x86_64-unknown-linux-gnu"

; CHECK: define void @fill({{.*}} align 64
; CHECK: define internal void @fill.avx2({{.*}} align 64
; CHECK: define internal void @fill.base({{.*}} align 64
define void @fill(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  store float 1.0, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
