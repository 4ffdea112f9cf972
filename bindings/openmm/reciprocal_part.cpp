#include "bindings/openmm/reciprocal_part.hpp"

namespace hyfft::openmm {

class ReciprocalPart::Fork : public OpenMM::ComputeContext::ForcePreComputation {
 public:
  explicit Fork(ReciprocalPart& part) : part_(part) {}

  void computeForceAndEnergy(bool /*with_forces*/, bool /*with_energy*/, int groups) override {
    if (part_.is_among(groups)) part_.fork();
  }

 private:
  ReciprocalPart& part_;
};

class ReciprocalPart::Join : public OpenMM::ComputeContext::ForcePostComputation {
 public:
  explicit Join(ReciprocalPart& part) : part_(part) {}

  double computeForceAndEnergy(bool /*with_forces*/, bool with_energy, int groups) override {
    return part_.is_among(groups) ? part_.join(with_energy) : 0;
  }

 private:
  ReciprocalPart& part_;
};

ReciprocalPart::ReciprocalPart(OpenMM::CudaContext& cuda, const OpenMM::NonbondedForce& force,
                               const std::map<Interaction, PmeParameters>& parameters)
    : cuda_(cuda),
      group_(force.getReciprocalSpaceForceGroup() < 0 ? force.getForceGroup()
                                                      : force.getReciprocalSpaceForceGroup()),
      queue_(cuda.getPlatformData().disablePmeStream ? cuda.getCurrentQueue() : cuda.createQueue()),
      event_(cuda.createEvent()) {
  for (const auto& [interaction, chosen] : parameters) {
    if (has_reciprocal_part(force, interaction)) sums_.emplace_back(cuda, force, interaction, chosen);
  }
  cuda.addPreComputation(new Fork(*this));  // it deletes them
  cuda.addPostComputation(new Join(*this));
}

void ReciprocalPart::read_charges(const OpenMM::NonbondedForce& force) {
  for (ReciprocalSum& sum : sums_) sum.read_charges(force);
}

bool ReciprocalPart::is_among(int groups) const { return (static_cast<unsigned>(groups) >> group_ & 1) != 0; }

void ReciprocalPart::fork() {
  for (ReciprocalSum& sum : sums_) sum.upload_charges();
  event_->enqueue();
  event_->queueWait(queue_);
}

void ReciprocalPart::enqueue(bool with_forces, bool with_energy) {
  Stream stream = dynamic_cast<OpenMM::CudaQueue&>(*queue_).getStream();
  for (ReciprocalSum& sum : sums_) sum.enqueue(with_forces, with_energy, stream);
  cuda_.setCurrentQueue(queue_);
  event_->enqueue();
  cuda_.restoreDefaultQueue();
}

// OpenMM is about to wait for its own energy, so waiting for this one costs little.
double ReciprocalPart::join(bool with_energy) {
  event_->queueWait(cuda_.getCurrentQueue());
  if (!with_energy) return 0;
  double energy = 0;
  for (const ReciprocalSum& sum : sums_) energy += sum.download_energy();
  return energy;
}

}  // namespace hyfft::openmm
