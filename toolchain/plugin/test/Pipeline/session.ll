; In clang's own pipeline, orders come over a channel. A survey answers for each part, and `apply` carries a plan out.
; RUN: split-file %s %t
; RUN: env CCWRAP_CHANNEL=- %ccwrap -passes='default<O2>' %t/input.ll -o %t/output.ll < %t/orders | FileCheck %s
; RUN: FileCheck %s --check-prefix=CODE < %t/output.ll

; CHECK: start {{[0-9]+ [0-9a-f]{40} 0 [0-9]+$}}
; CHECK: inlined {{[0-9]+}} 1 1
; CHECK: [{"clone":"","kept":[],"parts":["","it has no inner loop, and nothing that a check could set apart"],
; CHECK: {"declined":{},"remarks":[]}

; CODE: define internal void @fill.avx2(

;--- orders
{"order": "go"}
{"order": "hold", "functions": [0]}
{"order": "survey", "functions": [{"function": 0, "parts": [{"key": "jams", "loops": [1], "factor": 4, "vector": true}, {"key": "jams", "loops": [1], "factor": 4}]}]}
{"order": "apply", "plans": [{"function": 0, "parts": [{"key": "clone", "value": "avx2"}]}]}
{"order": "go"}
;--- input.ll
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
