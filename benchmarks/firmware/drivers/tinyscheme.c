// TinyScheme, without its library of Scheme definitions.
#include "board.h"
#include "scheme-private.h"

static const char script[] =
    "(define (show x) (write x) (newline))"
    "(define (fold f a l) (if (null? l) a (fold f (f a (car l)) (cdr l))))"
    "(define (range a b) (if (< a b) (cons a (range (+ a 1) b)) '()))"
    "(define (fib n) (cond ((< n 2) n) (else (+ (fib (- n 1)) (fib (- n 2))))))"
    "(show (fib 17))"
    "(show (fold + 0 (range 0 2000)))"
    "(show (let* ((v (make-vector 4 #\\a))) (cons v (vector 2 \"two\\n\"))))"
    "(show (+ 1 (call-with-current-continuation (lambda (k) (* 5 (k 41))))))"
    "(show (cons (string-append \"ab\" (substring \"hello\" 1 4)) (string->symbol \"Name\")))"
    "(show (cons (sqrt 2) (cons (expt 2 10) (cons (modulo -7 3) (cons (/ 7 2) (round 2.5))))))"
    "(macro (twice form) (cons 'begin (cons (car (cdr form)) (cdr form))))"
    "(twice (show (case (* 2 3) ((2 3 5) 'prime) ((4 6) 'composite))))"
    "(show (force (delay (apply * (reverse (append '(1 2) '(3 #x10)))))))"
    "(show (read (open-input-string \"(a . (b #t 1e3)) ; rest\")))"
    "(show (letrec ((e? (lambda (n) (or (= n 0) (o? (- n 1))))) (o? (lambda (n) (and (> n 0) (e? (- n 1))))))"
    "  (e? 5001)))";

int main(void) {
    static scheme interpreter;
    EXPECT(scheme_init(&interpreter));
    scheme_set_output_port_file(&interpreter, stdout);
    scheme_load_string(&interpreter, script);
    EXPECT(interpreter.retcode == 0);
    scheme_deinit(&interpreter);
    return 0;
}
