// Host queues follow CUDA's rules of order, and queues, events and memory refuse to be used by another part.
#include <set>

#include "kernels/host/host_part.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::device_units {
namespace {

class Note final : public Kernel {
 public:
  Note(std::string& log, char letter) : log_(log), letter_(letter) {}
  void run(LaunchTarget /*target*/, const Operands& /*operands*/) override { log_ += letter_; }

 private:
  std::string& log_;
  char letter_;
};

struct TwoQueues {
  Queue& first;
  Queue& second;
  Event& event;
  std::function<void(Queue&, char)> note;
};

/// Every order in which the notes of `program` are seen to run.
std::set<std::string> orders_of(const std::function<void(const TwoQueues&)>& program) {
  std::set<std::string> orders;
  for (unsigned seed = 0; seed < 200; ++seed) {
    shuffle_host_queues(seed);
    const Parts parts = open_host_parts(1);
    const Part::Scope scope(*parts[0]);
    std::string log;
    std::vector<std::unique_ptr<Note>> notes;
    const Operands none;
    const auto first = parts[0]->make_queue();
    const auto second = parts[0]->make_queue();
    const auto event = parts[0]->make_event(false);
    program({*first, *second, *event, [&](Queue& queue, char letter) {
               queue.launch(*notes.emplace_back(std::make_unique<Note>(log, letter)), none);
             }});
    first->synchronize();
    second->synchronize();
    orders.insert(log);
  }
  return orders;
}

using Orders = std::set<std::string>;

TEST(UnitHostQueues, TakeEveryLegalOrderAndNoOther) {
  EXPECT_EQ(orders_of([](const TwoQueues& q) {
              q.note(q.first, 'a');
              q.note(q.first, 'b');
              q.note(q.second, 'x');
            }),
            (Orders{"abx", "axb", "xab"}));
}

TEST(UnitHostQueues, AWaitIsForWhatTheEventStoodForThen) {
  EXPECT_EQ(orders_of([](const TwoQueues& q) {
              q.note(q.first, 'a');
              q.first.record(q.event);
              q.second.wait(q.event);
              q.note(q.first, 'b');
              q.first.record(q.event);
              q.note(q.second, 'x');
            }),
            (Orders{"abx", "axb"}));
}

TEST(UnitHostQueues, AWaitBeforeTheRecordWaitsForNothing) {
  EXPECT_EQ(orders_of([](const TwoQueues& q) {
              q.second.wait(q.event);
              q.note(q.first, 'a');
              q.first.record(q.event);
              q.note(q.second, 'x');
            }),
            (Orders{"ax", "xa"}));
}

class UnitOwnership : public ::testing::Test {
 protected:
  struct Handles {
    std::unique_ptr<Allocation> memory;
    std::unique_ptr<Kernel> copy;
    std::unique_ptr<Kernel> transform;
    std::unique_ptr<Event> event;
    std::unique_ptr<Queue> queue;
  };

  static Handles make_handles(const Part& part) {
    const Part::Scope scope(part);
    return {part.allocate(64, Memory::device), part.make_copy({Element::real32, 1, {{{4, 1, 1}}}}),
            part.make_transform({.axes = {{4, 1, 1}}, .in_place = true}), part.make_event(false),
            part.make_queue()};
  }

  std::string launch(Queue& queue, Kernel& kernel, Address store) {
    const Operands operands{{mine_.memory->address()}, {store}};
    return error_of([&] {
      queue.launch(kernel, operands);
      queue.synchronize();
    });
  }

  Parts parts_ = open_host_parts(2);
  Handles mine_ = make_handles(*parts_[0]);
  Handles theirs_ = make_handles(*parts_[1]);
  Part::Scope scope_{*parts_[0]};
};

TEST_F(UnitOwnership, RefusesAnotherPartsQueue) {
  EXPECT_TRUE(says(launch(*theirs_.queue, *mine_.copy, mine_.memory->address()),
                   "a queue of part 1 was used under part 0"));
}

TEST_F(UnitOwnership, RefusesAnotherPartsTransformOfTheSameShape) {
  EXPECT_EQ(launch(*mine_.queue, *mine_.transform, mine_.memory->address()), "no error");
  EXPECT_TRUE(says(launch(*mine_.queue, *theirs_.transform, mine_.memory->address()), "a kernel of part 1"));
}

TEST_F(UnitOwnership, RefusesToRecordAnotherPartsEventButWaitsForIt) {
  EXPECT_TRUE(says(error_of([&] { mine_.queue->record(*theirs_.event); }), "an event of part 1"));
  EXPECT_EQ(error_of([&] { mine_.queue->wait(*theirs_.event); }), "no error");
}

TEST_F(UnitOwnership, RefusesAPeersMemoryUnlessConnectedAndACommBuffer) {
  Address peer = theirs_.memory->address();
  EXPECT_TRUE(says(launch(*mine_.queue, *mine_.copy, peer), "memory of part 1 that it cannot reach"));
  ASSERT_TRUE(parts_[0]->connect(*parts_[1]));
  EXPECT_EQ(launch(*mine_.queue, *mine_.copy, peer), "no error");
  peer.is_comm_buffer = false;
  EXPECT_TRUE(says(launch(*mine_.queue, *mine_.copy, peer), "cannot reach"));
}

}  // namespace
}  // namespace hyfft::test::device_units
