; Each copy gets its own table of labels.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s | FileCheck %s --implicit-check-not=declines

target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: @[[BASE:table[.a-z0-9]*]] = internal constant [1 x ptr] [ptr blockaddress(@jumps.base, %target)]
; CHECK-DAG: @[[WIDE:table[.a-z0-9]*]] = internal constant [1 x ptr] [ptr blockaddress(@jumps.avx2, %target)]
@table = internal constant [1 x ptr] [ptr blockaddress(@jumps, %target)]

; CHECK: define internal void @jumps.avx2(
; CHECK: ptr @[[WIDE]],
; CHECK: define internal void @jumps.base(
; CHECK: ptr @[[BASE]],
define void @jumps(i64 %i) {
entry:
  %table.at = getelementptr inbounds ptr, ptr @table, i64 %i
  %label = load ptr, ptr %table.at
  indirectbr ptr %label, [label %target]

target:
  ret void
}
