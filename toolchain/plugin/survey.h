// The pass `ccwrap-survey`: which jams `ccwrap-jam` would carry out. It tries each on a copy, and changes nothing.
//
// A loop asks with the property !{"ccwrap.survey", i32 ID, i1 SCALAR, i1 VECTOR}. Each kind that was asked
// for gets a line on standard output: the ID, 0 or 1 for vector lanes, and the refusal or "done".
#pragma once

#include "jam.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace ccwrap {

struct SurveyPass : PassInfoMixin<SurveyPass> {
  struct Question {
    BasicBlock *Header;
    uint64_t ID;
    bool Vector;
  };

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    SmallVector<Question> Questions;
    for (Function &F : M)
      if (!F.isDeclaration()) collect(FAM.getResult<LoopAnalysis>(F), Questions);
    for (const Question &Q : Questions) {
      ValueToValueMapTy Map;
      Function *Copy = CloneFunction(Q.Header->getParent(), Map);
      Refusal Why = jam(cast<BasicBlock>(Map[Q.Header]), 2, Q.Vector, FAM);
      if (verifyFunction(*Copy)) Why = "the plugin made invalid code of it, which is a fault in ccwrap";
      outs() << Q.ID << ' ' << Q.Vector << ' ' << (Why ? Why : "done") << '\n';
      FAM.clear(*Copy, Copy->getName());
      Copy->eraseFromParent();
    }
    return PreservedAnalyses::none();
  }

  static void collect(LoopInfo &Loops, SmallVectorImpl<Question> &Questions) {
    for (Loop *L : Loops.getLoopsInPreorder())
      if (MDNode *Request = findOptionMDForLoop(L, "ccwrap.survey")) {
        auto Field = [&](unsigned Index) {
          return mdconst::extract<ConstantInt>(Request->getOperand(Index))->getZExtValue();
        };
        for (bool Vector : {false, true})
          if (Field(2 + Vector)) Questions.push_back({L->getHeader(), Field(1), Vector});
      }
  }
};

} // namespace ccwrap
