; Passes are added and left out for one function alone.
; RUN: printf 'chosen\tbefore=reg2mem\twithin=sink\tafter=instnamer\tskip=SROAPass\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O2>' -debug-pass-manager -disable-output %s 2>&1 | FileCheck %s \
; RUN:   --implicit-check-not='Running pass: SROAPass on chosen' \
; RUN:   --implicit-check-not='{{RegToMem|Sinking|InstructionNamer}}Pass on other'

; CHECK: Running pass: RegToMemPass on chosen
; CHECK: Skipping pass: SROAPass on chosen
; CHECK: Running pass: SROAPass on other
; CHECK: Running pass: SinkingPass on chosen
; CHECK: Running pass: LoopVectorizePass on chosen
; CHECK: Running pass: InstructionNamerPass on chosen
define void @chosen() {
  ret void
}

define void @other() {
  ret void
}
