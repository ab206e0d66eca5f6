"""The three ways that a compile leaves the planned path, and every reason that is counted."""

BYPASS_REASONS = {
    "no-source": "links, or asks the compiler about itself",
    "probe": "is a test that autoconf, CMake or Meson compiles to configure a build",
    "no-object": "preprocesses, checks syntax, or emits assembly or IR",
    "opt-level": "not -O2, -O3, -Ofast, -Os or -Oz",
    "size-objective": "optimises for size with no candidates, and the lock file has no plan for that",
    "lto": "makes bitcode, which is planned when lld links it",
    "linker": "links under -flto with a linker that is not the lld of clang's version",
    "instrumented": "sanitizers, coverage or profiling",
    "language": "an input is not C or C++",
    "stream": "reads or writes something that is not a plain file",
    "side-files": "writes split DWARF or stack usage, and its object would have to come from another compile",
    "frame-size": "a function's frame is over the limit of -Wframe-larger-than",
    "several-steps": "compiles in several steps, or keeps what lies between them",
    "compiler-internals": "steers LLVM's vectorisers or the front end, or loads a plugin",
    "unknown-option": "has an option that ccwrap does not know",
    "response-file": "a response file cannot be read",
    "environment": "a variable or a file given with --config changes clang's behaviour",
    "configuration": "a configuration file of clang's has an option that ccwrap must see in the command",
    "not-clang": "the compiler that was named after ccwrap is not clang",
    "unsupported-version": "clang is older than 19, or newer than 22 and fails ccwrap's self-test",
    "no-opt": "there is no opt of clang's version",
    "no-plugin": "the pass plugin is turned off or cannot be built",
    "too-large": "the file is over the size limit",
}

UNCACHED_REASONS = {
    "assembly": "has inline assembly, which may read files",
    "loop-pragma": "has a loop pragma, whose warning a diagnostic pragma may be holding back",
    "may-warn": "is compiled with -Wframe-larger-than, or declares a function with a warning attribute",
    "warned": "the optimiser or the code generator printed a message",
    "option": "has an option that writes a report, reads other files or is not known",
    "ast": "its AST was read, which its IR does not decide",
    "link": "is a link under -flto",
}

FALLBACK_REASONS = {
    "no-listing": "clang did not reveal its steps",
    "model": "the model could not be loaded or run",
    "unreadable-ir": "a function's IR could not be read",
    "ast": "libclang could not read the source",
    "plugin": "the pass plugin could not be built, or clang failed with it",
    "codegen": "a trial compile failed",
    "timeout": "a step passed its time limit",
    "io": "a file could not be read or written",
    "internal": "a fault in ccwrap",
}


class UserError(Exception):
    """Something that the user must mend. The message names the cause and the next step."""


class Detour(Exception):
    """The user gets what clang makes of the original command."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
        self.detail = detail


class Bypass(Detour):
    """The command is not one that ccwrap plans. The reason is a key of BYPASS_REASONS."""


class Fallback(Detour):
    """A step of ours failed. The reason is a key of FALLBACK_REASONS."""
