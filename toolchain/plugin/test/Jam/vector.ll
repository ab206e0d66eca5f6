; Iterations run as the lanes of vectors. A narrower loop takes what a wide one leaves, and the original takes the rest.
; RUN: %ccwrap -passes='ccwrap<jams loop=each factor=8 vector>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @column_sums(
; CHECK: {{^}}each:
; CHECK: {{^}}lanes:
; CHECK: [[SUMS:%[0-9]+]] = phi <8 x float>
; CHECK: [[X:%[0-9]+]] = load <8 x float>
; CHECK: fadd <8 x float> [[SUMS]], [[X]]
; CHECK: fadd <2 x float>
define void @column_sums(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %down.end ]
  br label %down

down:
  %j = phi i64 [ 0, %each ], [ %j.next, %down ]
  %sum = phi float [ 0.0, %each ], [ %sum.next, %down ]
  %a.at = getelementptr inbounds [64 x float], ptr %a, i64 %j, i64 %i
  %x = load float, ptr %a.at
  %sum.next = fadd float %sum, %x
  %j.next = add nuw nsw i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %down.end, label %down

down.end:
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %sum.next, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @reverses(
; CHECK: [[X:%[0-9]+]] = load <8 x float>
; CHECK-NEXT: shufflevector <8 x float> [[X]], {{.*}} <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
; CHECK: store <8 x float>
; CHECK: store <4 x float>
define void @reverses(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %back = sub nsw i64 %n, %i
  %a.at = getelementptr inbounds float, ptr %a, i64 %back
  %x = load float, ptr %a.at
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %x, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; Pairs are loaded whole, and shuffled apart.
; CHECK-LABEL: @adds_pairs(
; CHECK: [[PAIRS:%[0-9]+]] = load <16 x float>
; CHECK-NEXT: shufflevector <16 x float> [[PAIRS]], {{.*}} <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
; CHECK: shufflevector <16 x float> {{.*}} <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
; CHECK: fadd <8 x float>
define void @adds_pairs(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds [2 x float], ptr %a, i64 %i, i64 0
  %x = load float, ptr %a.at
  %a.at2 = getelementptr inbounds [2 x float], ptr %a, i64 %i, i64 1
  %y = load float, ptr %a.at2
  %sum = fadd float %x, %y
  %out.at = getelementptr inbounds float, ptr %out, i64 %i
  store float %sum, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK-LABEL: @multiplies_bytes(
; CHECK: [[PRODUCT:%[0-9]+]] = mul <8 x i16>
; CHECK-NEXT: zext <8 x i16> [[PRODUCT]] to <8 x i32>
define void @multiplies_bytes(ptr noalias %out, ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds i8, ptr %a, i64 %i
  %byte = load i8, ptr %a.at
  %x = zext i8 %byte to i32
  %product = mul i32 %x, 200
  %out.at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %product, ptr %out.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; The C function is called only to set errno.
; CHECK-LABEL: @roots(
; CHECK: fcmp olt <8 x double> [[X:%[0-9]+]], zeroinitializer
; CHECK: call double @sqrt(double -1.000000e+00)
; CHECK: call <8 x double> @llvm.sqrt.v8f64(<8 x double> [[X]])
define void @roots(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %a.at = getelementptr inbounds double, ptr %a, i64 %i
  %x = load double, ptr %a.at
  %root = call double @sqrt(double %x)
  store double %root, ptr %a.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; A float sum keeps its order: the products are a vector, and the lanes then add in turn.
; CHECK-LABEL: @sums_squares(
; CHECK: fmul <8 x float>
; CHECK-NOT: fadd <
; CHECK-COUNT-8: fadd float
define float @sums_squares(ptr %a, i64 %n) {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %each ]
  %a.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %a.at
  %square = fmul float %x, %x
  %sum.next = fadd float %sum, %square
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %exit, label %each

exit:
  ret float %sum.next
}

; CHECK-LABEL: @no_vector_registers(
; CHECK-NOT: x float>
; CHECK: {{^}}lanes:
; CHECK-NOT: x float>
define void @no_vector_registers(ptr %out, ptr %a, i64 %n) noimplicitfloat {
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

declare double @sqrt(double)
