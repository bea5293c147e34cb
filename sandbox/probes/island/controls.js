// The island probe's controls.

probes.island = (_realm, world) => {
  const parts = createParts();
  const survey = createSurvey(world, parts);
  const movers = createMovers(world, parts, survey);
  world.stage.carried = survey.carried;
  world.stage.allButSpecks = movers.allButSpecks;
  return { survey, movers, legend: createLegend(world) };
};
