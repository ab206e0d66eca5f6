#include "chipmunk/chipmunk.h"
#include "inputs.h"

int main(void) {
    cpSpace *space = cpSpaceNew();
    cpSpaceSetGravity(space, cpv(0, -100));
    cpVect corners[] = {{-150, 900}, {-150, 0}, {150, 0}, {150, 900}};
    for (int i = 0; i < 3; i++)
        cpSpaceAddShape(space, cpSegmentShapeNew(cpSpaceGetStaticBody(space), corners[i], corners[i + 1], 5));
    cpBody *body;
    for (int i = 0; i < 600; i++) {
        body = cpSpaceAddBody(space, cpBodyNew(1, cpMomentForBox(1, 10, 10)));
        cpBodySetPosition(body, cpv(i % 24 * 11.5 - 132 + noise(), 12 + i / 24 * 11.5));
        cpShape *shape = i % 2 ? cpBoxShapeNew(body, 10, 10, 0) : cpCircleShapeNew(body, 5, cpvzero);
        cpShapeSetFriction(cpSpaceAddShape(space, shape), 0.6);
    }
    for (int step = 0; step < 400; step++) cpSpaceStep(space, 1 / 60.);
    printf("%a\n", cpBodyGetPosition(body).x);
}
