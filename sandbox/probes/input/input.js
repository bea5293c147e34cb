// The controls through which a player reaches the page.

probes.input = (realm, world) => {
  const MAX_WHEEL_FRAMES = 10;
  const cameras = createCameraLog(world);
  const screen = createScreenReader(realm, world);
  const sections = createSections(world, cameras);
  const { pointer } = world;
  let wheeled = false;

  return {
    /** Called once, before the first step of a run that gets input. */
    begin() {
      cameras.begin();
      realm.listen(realm.g, "wheel", () => (wheeled = true));
    },
    poses: cameras.take,
    notePlaces: sections.notePlaces,
    section: sections.take,
    ...screen,
    locked: () => Boolean(pointer.lockedElement()),
    escape: pointer.escape,
    /**
     * Before a mouse event: says how far it moved, and returns the point at which to send it.
     * @param {number} x @param {number} y @param {number} dx @param {number} dy
     */
    aim(x, y, dx, dy) {
      pointer.movement = [dx, dy];
      wheeled = false;
      const locked = pointer.lockedElement();
      if (!locked) cameras.refresh();
      return locked ? screen.catchPointer(locked, x, y) : [x, y];
    },
    /** After any event: lets all that it began finish. @param {boolean} wheel @param {boolean} frame */
    async finish(wheel, frame) {
      // The browser does not wait for a listener that cannot prevent scrolling.
      for (let i = 0; wheel && i < MAX_WHEEL_FRAMES && !wheeled; i++) await realm.realFrame();
      screen.freePointer();
      cameras.refreshUntil = world.clock.step + 1;
      if (wheel || frame) await realm.realFrame();
      await realm.idle();
    },
  };
};
