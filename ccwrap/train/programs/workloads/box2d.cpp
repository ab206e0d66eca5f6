#include "box2d/box2d.h"
#include "inputs.h"

int main() {
    b2World world({0, -10});
    b2BodyDef body;
    b2PolygonShape box;
    box.SetAsBox(60, 1);
    world.CreateBody(&body)->CreateFixture(&box, 0);
    box.SetAsBox(0.5, 0.5), body.type = b2_dynamicBody, body.allowSleep = false;
    for (int row = 0; row < 28; row++)
        for (int place = row; place < 28; place++) {
            body.position.Set(1.1f * place - 0.55f * row - 15, 1.6f + 1.05f * row);
            world.CreateBody(&body)->CreateFixture(&box, 1);
        }
    for (int step = 0; step < 300; step++) world.Step(1 / 60.f, 8, 3);
    for (b2Body *each = world.GetBodyList(); each; each = each->GetNext()) output(&each->GetPosition(), sizeof(b2Vec2));
}
