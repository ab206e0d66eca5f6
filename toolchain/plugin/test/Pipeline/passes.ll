; The passes that a plan names run in the place of the last ones.
; RUN: %ccwrap -passes='ccwrap<passes value=instsimplify; finish>' %s | FileCheck %s --check-prefix=SIMPLER
; RUN: %ccwrap -passes='ccwrap<passes value=loop-vectorize; finish>' %s | FileCheck %s --check-prefix=VECTORS

; A vectoriser that the build's own pipeline lacks does not run.
; RUN: %ccwrap -passes='ccwrap<passes value=loop-vectorize+instsimplify>' %s | FileCheck %s --check-prefix=SIMPLER

target triple = "x86_64-unknown-linux-gnu"

; SIMPLER-NOT: x i32>
; SIMPLER: store i32 %x,
; SIMPLER-NOT: x i32>
; VECTORS: store <4 x i32>
define void @fill(ptr %a, i32 %x, i64 %n) {
entry:
  %same = add i32 %x, 0
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %same, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
