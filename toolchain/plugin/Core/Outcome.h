// What an analysis answers: a result, or the reason that there is none.
#pragma once

#include <cassert>
#include <optional>

namespace ccwrap {

// Why a loop is left alone, in the source's terms; null when there is no objection.
using Refusal = const char *;

template <class Result> class Outcome {
public:
  Outcome(Result Found) : Found(std::move(Found)) {}
  Outcome(Refusal Why) : Why(Why) { assert(Why && "a refusal needs a reason"); }

  Refusal refusal() const { return Why; }
  Result &operator*() { return assert(Found && "the analysis has refused"), *Found; }
  Result *operator->() { return &**this; }

private:
  std::optional<Result> Found;
  Refusal Why = nullptr;
};

} // namespace ccwrap
