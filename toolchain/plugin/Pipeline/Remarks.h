// Keeps what LLVM says about copies from the user, and can note what its vectoriser and unroller did.
#pragma once

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {
using namespace llvm;

class Listener {
public:
  bool TakesNotes = false;

  // While one lives, only errors reach clang.
  class Turn {
  public:
    Turn(Listener &Owner, LLVMContext &Context) : Context(Context), Clangs(Context.getDiagnosticHandler()) {
      Context.setDiagnosticHandler(std::make_unique<Handler>(Owner, *Clangs));
    }
    ~Turn() { Context.setDiagnosticHandler(std::move(Clangs), true); } // as lld sets it; clang filters for itself

  private:
    LLVMContext &Context;
    std::unique_ptr<DiagnosticHandler> Clangs;
  };

  void inherit(Function &From, Function &To);

  // Of the functions that are left.
  json::Array notes();

private:
  std::vector<std::pair<WeakVH, json::Object>> Notes;

  struct Handler : DiagnosticHandler {
    Listener &Owner;
    DiagnosticHandler &Clangs;
    Handler(Listener &Owner, DiagnosticHandler &Clangs) : Owner(Owner), Clangs(Clangs) {}

    bool wants(StringRef Pass) const { return Owner.TakesNotes && (Pass == "loop-vectorize" || Pass == "loop-unroll"); }
    bool isAnalysisRemarkEnabled(StringRef Pass) const override { return wants(Pass); }
    bool isPassedOptRemarkEnabled(StringRef Pass) const override { return wants(Pass); }
    bool isMissedOptRemarkEnabled(StringRef) const override { return false; }
    bool isAnyRemarkEnabled() const override { return Owner.TakesNotes; }

    bool handleDiagnostics(const DiagnosticInfo &Said) override {
      if (Said.getSeverity() == DS_Error) return Clangs.handleDiagnostics(Said);
      auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Said);
      if (!Remark || Remark->isMissed() || !wants(Remark->getPassName()) || !Remark->isLocationAvailable()) return true;
      json::Object Values;
      for (auto &Argument : Remark->getArgs()) Values[Argument.Key] = json::fixUTF8(Argument.Val);
      Owner.Notes.emplace_back(const_cast<Function *>(&Remark->getFunction()),
                               json::Object{{"line", Remark->getLocation().getLine()},
                                            {"column", Remark->getLocation().getColumn()},
                                            {"done", Remark->isPassed()},
                                            {"text", json::fixUTF8(Remark->getMsg())},
                                            {"values", std::move(Values)}});
      return true;
    }
  };
};

} // namespace ccwrap
