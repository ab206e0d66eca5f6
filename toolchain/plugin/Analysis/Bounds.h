// Writes formulas, to be computed ahead of a nest, for the range of values that an expression takes inside it.
//
// Arithmetic is in 64 bits. Whatever could make it overflow, or a narrower index wrap, becomes a
// requirement: a run-time condition without which the original loop runs.
#pragma once

#include "Analysis/Formula.h"
#include "Analysis/Site.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

struct Interval {
  Value *Low, *High; // both inclusive
};

// Some value in Rest, plus each loop's counter times its step. It is congruent to the expression
// that it describes, modulo that expression's width.
struct Form {
  using ByLoop = SmallMapVector<const Loop *, Value *, 4>;
  Interval Rest;
  ByLoop Steps;
  bool Shared = false; // whichever value in Rest it is, it is the same one in all lanes
  bool exact() const { return Rest.Low == Rest.High; }
  bool alike() const { return Shared || exact(); }
};

// A bound that moves with the outer loop's counter.
struct Line {
  Value *Start, *Step;
  Value *Borrowed; // a further step, due to the trip count of the one loop that was singled out
};

class Bounds {
public:
  IRBuilder<InstSimplifyFolder> B;
  Value *Required;
  std::function<bool(const SCEV *)> IsUniform = [](const SCEV *) { return false; };

  // The formula is for the place before `At`, which is the preheader's end unless it is given.
  // With `Until`, only what runs before that block is first reached is described.
  explicit Bounds(const Site &N, Instruction *At = nullptr, BasicBlock *Until = nullptr);

  // Nothing can be added after this.
  Formula finish();
  void require(Value *Condition) { Required = B.CreateAnd(Required, Condition); }
  Value *number(int64_t Amount) { return B.getInt64(Amount); }
  Value *min(Value *X, Value *Y) { return X == Y ? X : B.CreateSelect(B.CreateICmpSLT(X, Y), X, Y); }
  Value *max(Value *X, Value *Y) { return X == Y ? X : B.CreateSelect(B.CreateICmpSGT(X, Y), X, Y); }
  Value *abs(Value *X) { return max(X, B.CreateNeg(X)); }
  Interval hull(Interval X, Interval Y) { return {min(X.Low, Y.Low), max(X.High, Y.High)}; }

  // An invariant expression's value, or null.
  Value *expand(const SCEV *S);

  // A value that the function has computed by then.
  Value *given(Value *V) { return isa<ConstantInt>(V) ? V : Out.input(N.SE.getUnknown(V)); }

  Value *disjoint(Interval X, Interval Y);

  // The most that the counter reaches, or null.
  Value *last(const Loop *Of);

  // The counter's last value if it is always the same, as in a window from `x - r` to `x + r`; or null.
  Value *evenLast(const Loop *Of);
  Value *step(const Form &F, const Loop *Of) { return F.Steps.count(Of) ? F.Steps.lookup(Of) : number(0); }

  // The form's highest or lowest value in each iteration of the outer loop. An inner counter's last
  // value is a form too, so a triangle is not taken for the square around it.
  Line edge(Form F, bool High, const Loop *SingledOut = nullptr);
  Interval range(const Form &F);

  // A loop that tests each index from 0 to `Last`, or only 0 if a requirement has already failed.
  Value *forAll(Value *Last, function_ref<Value *(Value *)> Test);

  // Whether a load walks along a table with one loop, and is sure to read each entry on its way.
  bool isTable(LoadInst &Row, const Form &Address);

  // Reads a table's pointer as a number. Once a requirement has failed, the table's address means nothing.
  Value *entry(const Form &Table, Value *Index);

  // An address's form. Its range cannot overflow.
  std::optional<Form> address(const SCEV *S);

  // A form that equals the expression, read as signed or as unsigned, and is not only congruent.
  std::optional<Form> valueOf(const SCEV *S, bool Signed);
  Form difference(const Form &X, const Form &Y) { return sum(X, product(Y, Form{{number(-1), number(-1)}, {}})); }

private:
  const Site &N;
  Instruction *At;
  BasicBlock *Until;
  Formula Out;
  DenseMap<const SCEV *, std::optional<Form>> Forms;
  DenseMap<const Loop *, Value *> Lasts;
  DenseMap<const Loop *, Form> Counts;

  void requireWithin(Interval I, int64_t Low, int64_t High);
  void requireSigned(Interval I, unsigned Bits) { requireWithin(I, minIntN(Bits), maxIntN(Bits)); }
  unsigned bits(const SCEV *S) { return N.SE.getTypeSizeInBits(S->getType()); }

  Value *outward(Value *Step, bool High);
  BasicBlock *split();

  // The counter's last value. It may be negative where the loop is skipped.
  std::optional<Form> count(const Loop *Of);

  // Whether the branch ahead of a loop, `start < end` or the like, keeps its count from being `None`.
  bool isSkippedAt(const Loop *Of, const SCEV *Count, const SCEV *None);

  // For data, such as a byte that indexes a table: what its type and masks allow, if that is little.
  std::optional<Form> known(const SCEV *S, bool Signed);
  std::optional<Form> form(const SCEV *S);
  std::optional<Form> compute(const SCEV *S);
  std::optional<Form> quotient(const SCEVUDivExpr &Division);

  // Either arm. In `v < low ? low : min(v, high)`, the usual clamp, the second arm has v >= low.
  std::optional<Form> choice(SelectInst &Select);
  std::optional<Form> recurrence(const SCEVAddRecExpr &Rec);
  Form::ByLoop counter(const Loop *Of);
  std::optional<Form> fold(const SCEV *S);
  Form sum(Form X, const Form &Y);
  Form product(Form X, Form Y);
};

} // namespace ccwrap
