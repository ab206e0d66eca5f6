; A function without a plan gets the last passes and nothing else.
; RUN: %ccwrap -passes='ccwrap<>' %s -o %t
; RUN: %unchanged
; RUN: opt -S -passes='loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer' %s \
; RUN:   | opt -S -passes='loop-unroll,instcombine<no-verify-fixpoint>,simplifycfg' -o %t.plain
; RUN: %ccwrap -passes='ccwrap<finish>' %s -o %t
; RUN: llvm-diff %t.plain %t

target triple = "x86_64-unknown-linux-gnu"

define void @squares(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %y = call float @llvm.fmuladd.f32(float %x, float %x, float 1.0)
  store float %y, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
