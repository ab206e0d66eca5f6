// Track a turning body: interpolate its pose, move its points, and fit the rotation back from them.
#include <Eigen/Dense>
#include <vector>

#include "parts.h"

using namespace Eigen;

static Vector3d random_point() { return filled<Vector3d>(3, 1); }

void geometry() {
    std::vector<Vector3d> body(200), seen(body.size());
    for (Vector3d &point : body) point = random_point();
    Quaterniond first(AngleAxisd(0.3, random_point().normalized())), last(AngleAxisd(2.5, random_point().normalized()));
    Vector3d velocity = random_point(), normal = Vector3d::Zero();
    Matrix4d chain = Matrix4d::Identity();

    const int frames = 20000;
    for (int frame = 0; frame < frames; frame++) {
        double time = double(frame) / frames;
        Isometry3d pose = Translation3d(time * velocity) * first.slerp(time, last);
        Vector3d centre = Vector3d::Zero();
        for (size_t i = 0; i < body.size(); i++) centre += seen[i] = pose * body[i];
        centre /= double(body.size());

        Matrix3d moments = Matrix3d::Zero();
        for (size_t i = 0; i < body.size(); i++) moments += (seen[i] - centre) * body[i].transpose();
        JacobiSVD<Matrix3d> svd(moments, ComputeFullU | ComputeFullV);
        Isometry3d fitted = Translation3d(centre) * Isometry3d(svd.matrixU() * svd.matrixV().transpose());
        chain = chain * fitted.matrix().inverse() * pose.matrix();

        for (size_t i = 2; i < body.size(); i += 3)
            normal += (seen[i] - seen[i - 2]).cross(seen[i - 1] - seen[i - 2]).normalized();
    }
    report("chain", chain);
    report("normal", normal);
}
