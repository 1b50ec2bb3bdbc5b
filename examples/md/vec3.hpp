#ifndef MD_VEC3_HPP
#define MD_VEC3_HPP

struct Vec3 {
    double x = 0, y = 0, z = 0;

    Vec3 &operator+=(const Vec3 &other) {
        x += other.x;
        y += other.y;
        z += other.z;
        return *this;
    }
};

inline Vec3 operator-(const Vec3 &left, const Vec3 &right) {
    return {left.x - right.x, left.y - right.y, left.z - right.z};
}

inline Vec3 operator*(double scale, const Vec3 &vector) {
    return {scale * vector.x, scale * vector.y, scale * vector.z};
}

inline double dot(const Vec3 &left, const Vec3 &right) {
    return (left.x * right.x) + (left.y * right.y) + (left.z * right.z);
}

#endif
