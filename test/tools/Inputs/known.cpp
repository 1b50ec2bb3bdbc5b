// Each value follows from the rank and the step.
#include <array>
#include <memory>
#include <mpi.h>
#include <string>
#include <unistd.h>
#include <vector>

struct Atom {
    float x;
    int kind;
    unsigned flags : 3;
};

struct Node {
    Node *next;
    long value;
};

class Model {
public:
    explicit Model(int rank) : atoms(3), label("<b>\"rank\" " + std::to_string(rank) + "</b>") {}

    void run(int rank) {
#pragma resil loop
        for (int step = 0; step < 30; step++) {
            for (int i = 0; i < 1000; i++)
                grid.u[i] = 1000 * rank + i + step / 4.0;
            for (int i = 0; i < 3; i++)
                atoms[i] = {static_cast<float>(step + i) / 2, -i, 5};
            list = new Node{list, step};
            MPI_Barrier(MPI_COMM_WORLD);
            usleep(1000);
        }
    }

private:
    struct {
        double *u = static_cast<double *>(calloc(1000, sizeof(double)));
        short table[2][3] = {{1, 2, 3}, {4, 5, -6}};
    } grid;
    std::vector<Atom> atoms;
    std::vector<char> constant = std::vector<char>(50000, 'c');
    std::array<bool, 2> pair = {true, false};
    std::unique_ptr<Node> owned{new Node{nullptr, 77}};
    Node *list = nullptr;
    std::string label;
};

static unsigned long largest = -1;

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Model model(rank);
    model.run(rank);
    MPI_Finalize();
    return largest-- == 0;
}
