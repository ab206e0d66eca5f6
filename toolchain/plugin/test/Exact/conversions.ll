; A copy converts as clang's scalar code does on x86.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=4 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; A float that does not fit wraps.
; CHECK-LABEL: @to_bytes(
; CHECK: [[WORDS:%[0-9]+]] = fptosi <4 x float> {{%[0-9]+}} to <4 x i32>
; CHECK: trunc <4 x i32> [[WORDS]] to <4 x i8>
define void @to_bytes(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %byte = fptoui float %x to i8
  %out.at = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %byte, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; An unsigned 0 does not become -0.0 when rounding down.
; CHECK-LABEL: @from_unsigned(
; CHECK: [[FLOATS:%[0-9]+]] = uitofp <4 x i32>
; CHECK-NEXT: [[KEPT:%[0-9]+]] = call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> [[FLOATS]])
; CHECK-NEXT: call <4 x float> @llvm.fabs.v4f32(<4 x float> [[KEPT]])
define void @from_unsigned(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %a.at
  %float = uitofp i32 %x to float
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %float, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}
