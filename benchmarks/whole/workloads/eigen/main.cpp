#include "parts.h"

int main(int argc, char **argv) {
    choose_input(argc, argv);
    products();
    decompositions();
    geometry();
    arrays();
    sparse();
}
