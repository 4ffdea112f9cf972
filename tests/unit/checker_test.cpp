// The checker catches each kind of fault when it is planted in correct schedules.
#include <algorithm>
#include <string_view>

#include "tests/support/invented.hpp"
#include "tests/support/testing.hpp"

namespace hyfft::test::checker_units {
namespace {

using planner::Step;

class UnitChecker : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(verdict(), "no error"); }

  [[nodiscard]] std::string verdict() const {
    return error_of([&] { plan_.check(); });
  }
  std::vector<Step>& steps(int rank = 0) { return plan_.schedules[rank].steps; }
  Step& first(std::string_view name, int rank = 0) {
    return *std::ranges::find(steps(rank), name, &Step::name);
  }

  Invented plan_{
      {.size = {32, 16, 12}, .parts_per_rank = {2, 2}, .scaling = Scaling::forward, .options = {.chunks = 8}},
      Direction::forward,
      {},
      {.least_message_bytes = 1}};
};

TEST_F(UnitChecker, CatchesAMissingWait) {
  first("send").waits.clear();
  EXPECT_TRUE(says(verdict(), "send (stage 0, chunk 0) races with transform"));
}

TEST_F(UnitChecker, CatchesACommBufferReusedBeforeItWasSent) {
  for (Step& step : steps()) {
    if (step.stage == 0 && step.has_operation())
      std::erase_if(step.waits, [&](int wait) { return steps()[wait].is_message(); });
  }
  EXPECT_TRUE(says(verdict(), "races with send"));
}

TEST_F(UnitChecker, CatchesAReadOfWhatWasNotWritten) {
  Step& transform = first("transform");
  transform.loads = transform.stores = {};
  transform.axes.reset();
  EXPECT_TRUE(says(verdict(), "reads what was not written"));
}

TEST_F(UnitChecker, CatchesAPieceLeftOutOrStoredTwice) {
  planner::Regions& pieces = first("transform").stores;
  std::ranges::sort(pieces, {}, [](const planner::Region& piece) { return piece.box.lower; });
  pieces[1] = pieces[2];
  EXPECT_TRUE(says(verdict(), "does not cover its tile once"));
  pieces.erase(pieces.begin() + 1);
  EXPECT_TRUE(says(verdict(), "does not cover its tile once"));
}

TEST_F(UnitChecker, CatchesAStepThatRacesWithItself) {
  planner::Schedule& schedule = plan_.schedules[0];
  for (const planner::Region& piece : first("transform").stores) {
    planner::Array& array = schedule.arrays[piece.array];
    if (array.box == piece.box) array.buffer = schedule.array_of(first("send").loads[0]).buffer;
  }
  EXPECT_TRUE(says(verdict(), "races with itself"));
}

TEST_F(UnitChecker, CatchesAReadOfWhatAStepWorkedIn) {
  steps().push_back(steps().back());
  EXPECT_TRUE(says(verdict(), "reads what was not written"));
}

TEST_F(UnitChecker, CatchesDataOverwrittenBeforeItIsRead) {
  // Once all has arrived, one point of something else lands in the middle of it.
  planner::Schedule& schedule = plan_.schedules[0];
  Step last = steps().back();
  planner::Array intruder = schedule.array_of(last.loads[0]);
  intruder.offset += 800;
  intruder.box = schedule.inputs[last.part].box;
  intruder.box.upper = {intruder.box.lower[0] + 1, 1, 1, 1};
  schedule.arrays.push_back(intruder);
  steps().back().axes.reset();
  steps().back().loads = {{schedule.inputs[last.part].array, intruder.box}};
  steps().back().stores = {{static_cast<int>(schedule.arrays.size()) - 1, intruder.box}};
  steps().push_back(last);
  EXPECT_TRUE(says(verdict(), "reads what was not written"));
}

TEST_F(UnitChecker, CatchesAnOutputLeftUnwritten) {
  steps().pop_back();
  EXPECT_TRUE(says(verdict(), "is not all written"));
}

TEST_F(UnitChecker, CatchesAnAxisLeftOut) {
  steps().back().axes.reset();
  EXPECT_TRUE(says(verdict(), "axis 0 is not transformed"));
}

TEST_F(UnitChecker, CatchesATransformOfHalfAnAxis) {
  first("transform").axes.set(0);
  EXPECT_TRUE(says(verdict(), "is not the transform that its data needs"));
}

TEST_F(UnitChecker, CatchesALostScale) {
  for (const int rank : {0, 1}) {
    for (Step& step : steps(rank)) step.scale = 1;
  }
  EXPECT_TRUE(says(verdict(), "wrong scale"));
}

TEST_F(UnitChecker, CatchesAMessageWithNoReceiver) {
  first("send").number = 1000;
  EXPECT_TRUE(says(verdict(), "has no matching message"));
}

TEST_F(UnitChecker, CatchesMessagesThatAreMixedUp) {
  Step& one = first("receive");
  std::swap(one.number, (&one + 1)->number);
  EXPECT_TRUE(says(verdict(), "does not match what its receiver expects"));
}

TEST_F(UnitChecker, CatchesADeadlock) {
  for (const int rank : {0, 1}) {  // each receives only once it has sent
    const auto send = static_cast<int>(&first("send", rank) - steps(rank).data());
    for (Step& step : steps(rank)) {
      if (step.kind == Step::Kind::receive) step.waits.push_back(send);
    }
  }
  EXPECT_TRUE(says(verdict(), "deadlock"));
}

// Each message on its own could still be delivered. They deadlock only when they travel as whole rounds.
TEST_F(UnitChecker, CatchesRoundsInAnOrderThatDeadlocks) {
  for (planner::Schedule& schedule : plan_.schedules) {
    for (Step& step : schedule.steps) step.round = schedule.rounds - 1 - step.round;
  }
  EXPECT_TRUE(says(verdict(), "never finishes: a deadlock"));
}

TEST_F(UnitChecker, CatchesARoundThatWaitsForItself) {
  for (planner::Schedule& schedule : plan_.schedules) {
    for (Step& step : schedule.steps) step.round = 0;
  }
  EXPECT_TRUE(says(verdict(), "never finishes: a deadlock"));
}

TEST_F(UnitChecker, CatchesRanksThatDisagreeOnRounds) {
  ++first("send").round;
  EXPECT_TRUE(says(verdict(), "is not in the round of its other end"));
  ++plan_.schedules[1].rounds;
  EXPECT_TRUE(says(verdict(), "rank 1 has 9 rounds and rank 0 has 8"));
}

TEST_F(UnitChecker, CatchesAStoreWithoutPeerAccess) {
  plan_.ranks[0].links[0][1] = Peer::copy;
  EXPECT_TRUE(says(verdict(), "cannot reach"));
}

TEST_F(UnitChecker, CatchesDeviceMemoryHandedToAStagingMpi) {
  plan_.ranks[1].route = MpiRoute::staged;
  EXPECT_TRUE(says(verdict(), "cannot reach"));
}

TEST_F(UnitChecker, CatchesABufferThatIsTooShort) {
  planner::Schedule& schedule = plan_.schedules[0];
  --schedule.buffers[schedule.array_of(steps().back().loads[0]).buffer].bytes;
  EXPECT_TRUE(says(verdict(), "out of bounds"));
}

TEST_F(UnitChecker, CatchesAnOverwrittenInput) {
  first("transform").stores = first("transform").loads;
  EXPECT_TRUE(says(verdict(), "overwrites the input"));
}

TEST_F(UnitChecker, CatchesACopyToOtherPoints) {
  plan_ = {{.size = {4, 4, 4}, .parts_per_rank = {1}, .kinds = {Kind::none, Kind::none, Kind::none}},
           Direction::forward};
  --first("copy").loads[0].box.upper[0];
  ++first("copy").stores[0].box.lower[0];
  EXPECT_TRUE(says(verdict(), "copies between different boxes"));
}

TEST_F(UnitChecker, CatchesAMessageThatWaitsForOnlyOneOfItsParts) {
  ASSERT_EQ(first("send").waits.size(), 2);
  first("send").waits.pop_back();
  EXPECT_TRUE(says(verdict(), "send (stage 0, chunk 0) races with transform"));
}

TEST_F(UnitChecker, CatchesAMessageWithAGap) {
  std::ranges::reverse(first("receive").stores);
  EXPECT_TRUE(says(verdict(), "moves bytes that have gaps"));
}

TEST_F(UnitChecker, CatchesEndsThatCutTheirMessagesDifferently) {
  const Invented uncut({.size = {32, 16, 12}, .parts_per_rank = {2, 2}, .options = {.chunks = 8}},
                       Direction::forward);
  plan_.schedules[1] = uncut.schedules[1];
  EXPECT_TRUE(says(verdict(), "is not in the round of its other end"));
}

TEST_F(UnitChecker, CatchesAMessageThatLacksABlock) {
  first("receive").stores.pop_back();
  EXPECT_TRUE(says(verdict(), "does not match what its receiver expects"));
}

TEST_F(UnitChecker, CatchesAMessageForEachPairOfParts) {
  plan_ = {
      {.size = {32, 16, 12}, .parts_per_rank = {2, 2}}, Direction::forward, {}, {.parts_per_endpoint = 1}};
  ASSERT_EQ(verdict(), "no error");
  plan_.machine = planner::Machine({2, 2});
  EXPECT_TRUE(says(verdict(), "is one of too many messages"));
}

TEST_F(UnitChecker, CatchesAMessageToAnotherMemberOfAnIpcGroup) {
  plan_ = {
      {.size = {32, 16, 12}, .parts_per_rank = {2, 2}}, Direction::forward, {}, {.parts_per_endpoint = 1}};
  first("receive").peer_part ^= 1;
  EXPECT_TRUE(says(verdict(), "names another endpoint"));
}

class UnitCheckerOfStaging : public UnitChecker {
 protected:
  UnitCheckerOfStaging() {
    plan_ = {{.size = {32, 16, 12},
              .parts_per_rank = {2, 2},
              .options = {.chunks = 2, .mpi_route = MpiRoute::staged}},
             Direction::forward};
  }
};

TEST_F(UnitCheckerOfStaging, CatchesAWrongPitch) {
  ASSERT_EQ(first("to staging").transfer.rows, 2);
  first("to staging").transfer.store_pitch /= 2;
  EXPECT_TRUE(says(verdict(), "moves other bytes than those of its regions"));
}

TEST_F(UnitCheckerOfStaging, CatchesARowTooMany) {
  ++first("from staging").transfer.rows;
  EXPECT_TRUE(says(verdict(), "moves other bytes than those of its regions"));
}

TEST_F(UnitCheckerOfStaging, CatchesPinnedMemoryOfAnotherProcess) {
  plan_.machine = planner::Machine({2, 2}, {1, 1, 1, 1});
  EXPECT_TRUE(says(verdict(), "cannot reach"));
}

class UnitCheckerOfKinds : public UnitChecker {
 protected:
  // The first stage has all of axes 1 and 2, but can take only the cosine transform.
  UnitCheckerOfKinds() {
    Case problem{.size = {16, 8, 6}, .element = Element::real32, .parts_per_rank = {2, 2}};
    problem.field = even_boxes(problem.size, {4, 1, 1});
    problem.kinds = {Kind::fourier, Kind::fourier, Kind::dct2};
    problem.halved_axis = 0;
    plan_ = {problem, Direction::forward};
  }
};

TEST_F(UnitCheckerOfKinds, CatchesAFourierAxisBeforeTheHalvedOne) {
  first("transform").axes.set(1);
  EXPECT_TRUE(says(verdict(), "without halving them"));
}

TEST_F(UnitCheckerOfKinds, CatchesATransformOfAnAxisThatNeedsNone) {
  plan_.schedules[0].transforms.kinds[2] = Kind::none;
  EXPECT_TRUE(says(verdict(), "transforms an axis of kind none"));
}

class UnitCheckerOfLines : public UnitChecker {
 protected:
  // In rows of 8 points, the second range starts at (1, 7).
  UnitCheckerOfLines() {
    Case problem{.size = {1, 1, 56}, .parts_per_rank = {2, 2}};
    problem.field = {{{{0, 0, 0}, {1, 1, 15}}}, {{{0, 0, 15}, {1, 1, 30}}}, {{{0, 0, 30}, {1, 1, 56}}}, {}};
    plan_ = {problem, Direction::forward};
  }
};

TEST_F(UnitCheckerOfLines, CatchesALostTwiddle) {
  first("transform").four_step_twiddle = 0;
  EXPECT_TRUE(says(verdict(), "is not the transform that its data needs"));
}

TEST_F(UnitCheckerOfLines, CatchesAReadBeforeTheStartOfARange) {
  planner::Schedule& schedule = plan_.schedules[0];
  schedule.arrays[schedule.inputs[1].array].offset -= size_of(Element::complex64);
  EXPECT_TRUE(says(verdict(), "out of bounds"));
}

class UnitCheckerOfConvolutions : public UnitChecker {
 protected:
  UnitCheckerOfConvolutions() {
    Case problem{.size = {32, 16, 12}, .parts_per_rank = {2, 2}};
    problem.options.chunks = 2;
    problem.multipliers = {Multiplier::real, Multiplier::real};
    plan_ = {problem, Direction::forward};
  }
};

TEST_F(UnitCheckerOfConvolutions, CatchesMultipliersThatAreMixedUp) {
  for (const int rank : {0, 1}) {
    for (Step& step : steps(rank)) std::ranges::reverse(step.multipliers);
  }
  EXPECT_TRUE(says(verdict(), "output 0 has not met its multiplier"));
}

TEST_F(UnitCheckerOfConvolutions, CatchesAMultiplicationBeforeTheLastAxis) {
  first("convolve").axes.reset();
  EXPECT_TRUE(says(verdict(), "convolve (stage 1, chunk 0) is not the transform that its data needs"));
}

TEST_F(UnitCheckerOfConvolutions, CatchesAWayBackThatGoesForward) {
  steps().back().direction = Direction::forward;
  EXPECT_TRUE(says(verdict(), "is not the transform that its data needs"));
}

TEST_F(UnitCheckerOfConvolutions, CatchesAMultiplierThatLiesOtherwise) {
  --first("convolve").multipliers[1].box.upper[1];
  EXPECT_TRUE(says(verdict(), "does not lie as its spectrum does"));
}

}  // namespace
}  // namespace hyfft::test::checker_units
