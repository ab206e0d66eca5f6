; Hints become the loop properties that LLVM reads.
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=4 interleave=2 width=8>' %s \
; RUN:   | FileCheck %s --check-prefix=FACTORS --implicit-check-not=vectorize.enable
; RUN: %ccwrap -passes='ccwrap<loops loop=each unroll=1>' %s | FileCheck %s --check-prefix=ROLLED
; RUN: %ccwrap -passes='ccwrap<loops loop=each ii=3>' %s | FileCheck %s --check-prefix=INTERVAL
; RUN: %ccwrap -passes='ccwrap<loops loop=each ii=0>' %s | FileCheck %s --check-prefix=UNPIPELINED

; FACTORS-DAG: !{!"llvm.loop.unroll.count", i32 4}
; FACTORS-DAG: !{!"llvm.loop.interleave.count", i32 2}
; FACTORS-DAG: !{!"llvm.loop.vectorize.width", i32 8}

; ROLLED: !{!"llvm.loop.unroll.disable"}

; INTERVAL: [[II:![0-9]+]] = !{!"llvm.loop.pipeline.initiationinterval", i32 3}
; INTERVAL: !{!"llvm.loop.unroll.followup_unrolled", {{![0-9]+}}, [[II]]}

; UNPIPELINED: !{!"llvm.loop.pipeline.disable", i1 true}

target triple = "x86_64-unknown-linux-gnu"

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
