// The island probe's controls.

probes.island = (_realm, world) => {
  const survey = createSurvey(world);
  world.stage.carried = survey.carried;
  return { survey, movers: createMovers(world, survey), legend: createLegend(world) };
};
